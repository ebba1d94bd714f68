id: d06d80fe-9126-4b54-a0b8-6923e25ceafa
cwd: /home/user/shop
client_name: fleet-tui
name: Ship it
user_named: false
summary_count: 0
fork_count: 0
created_at: 2026-12-26T11:21:28.682Z
updated_at: 2026-12-26T11:21:28.729Z
