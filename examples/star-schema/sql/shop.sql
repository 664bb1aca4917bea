create table customers (
  id INTEGER not null primary key,
  name VARCHAR(40) not null,
  city VARCHAR(40) not null
);
create table orders (
  id INTEGER not null primary key,
  customer_id INTEGER not null references customers (id),
  ordered_on DATE not null,
  quantity INTEGER not null,
  unit_price NUMERIC(8,2) not null
);

insert into customers values (1, 'Harbour Books', 'Lisbon'), (2, 'Corner Bakry', 'Lyon');
insert into orders values (1, 1, '2026-03-02', 2, 50), (2, 2, '2026-03-02', 3, 10);
