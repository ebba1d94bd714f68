id: 59bc85f4-079c-418e-b86e-884fb3386854
cwd: /home/user/shop
git_root: /home/user/shop
branch: master
client_name: fleet-tui
name: Ship it
user_named: false
summary_count: 0
fork_count: 0
created_at: 2026-12-29T20:03:26.344Z
updated_at: 2026-12-29T20:03:26.553Z
