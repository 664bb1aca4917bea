update products set price = 32 where code = 'LAMP';
delete from products where code = 'PUMP';
insert into products values ('RACK', 'Rear rack', 55);
