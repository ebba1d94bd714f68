id: f1f7f26c-1c61-4d2a-bf14-c13f91411249
cwd: /home/user/shop
git_root: /home/user/shop
branch: master
client_name: fleet-tui
name: Ship it
user_named: false
summary_count: 0
fork_count: 0
created_at: 2026-12-29T20:03:19.261Z
updated_at: 2026-12-29T20:03:19.699Z
