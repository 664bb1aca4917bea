update customers set city = 'Porto' where id = 1;
update customers set name = 'Corner Bakery' where id = 2;
update orders set quantity = 4 where id = 2;
insert into orders values (3, 1, '2026-03-09', 1, 75);
