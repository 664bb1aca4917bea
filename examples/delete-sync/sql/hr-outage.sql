-- A faulty import marks everyone as gone.
update employees set left_on = '2026-04-01';
