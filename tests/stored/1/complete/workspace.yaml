id: ee069cf8-b7b8-4faf-a001-478cfff51607
cwd: /home/user/shop
client_name: fleet-tui
name: Ship it
user_named: false
summary_count: 0
fork_count: 0
created_at: 2026-12-26T11:21:26.246Z
updated_at: 2026-12-26T11:21:26.377Z
