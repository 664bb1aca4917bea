create table products (
  code VARCHAR(10) not null primary key,
  name VARCHAR(40) not null,
  price NUMERIC(8,2),
  change_flag VARCHAR(1) not null,
  changed_at TIMESTAMP not null
);
create index products_changed_at on products (changed_at);
