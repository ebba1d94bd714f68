id: 07f93d69-d56e-4bf8-a135-fb3675b4083a
cwd: /home/user/shop
client_name: fleet-tui
name: Ship it
user_named: false
summary_count: 0
fork_count: 0
created_at: 2026-12-26T11:21:30.673Z
updated_at: 2026-12-26T11:21:30.723Z
