-- Nothing here says when a row changed, and a deleted row leaves no trace.
create table products (
  code VARCHAR(10) not null primary key,
  name VARCHAR(40) not null,
  price NUMERIC(8,2)
);

insert into products values
  ('BELL', 'Brass bell', 12.5),
  ('LAMP', 'Front lamp', 30),
  ('LOCK', 'Chain lock', 45),
  ('PUMP', 'Floor pump', 28);
