-- Ben's row is only updated, yet it vanishes from the view.
update employees set left_on = '2026-03-31' where id = 2;
-- Two rows of the view change, though neither employee's row does.
update departments set name = 'Production' where id = 2;
insert into employees values (5, 'Eva', '203', 1, null);
