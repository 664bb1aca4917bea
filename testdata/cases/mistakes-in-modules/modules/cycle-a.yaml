extends: cycle-b
