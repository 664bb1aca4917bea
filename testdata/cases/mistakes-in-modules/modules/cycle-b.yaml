extends: cycle-a
