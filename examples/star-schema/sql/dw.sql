create table dim_customer (
  customer_key INTEGER not null primary key,
  customer_id INTEGER not null,
  name VARCHAR(40) not null,
  city VARCHAR(40) not null,
  valid_from TIMESTAMP not null,
  valid_to TIMESTAMP,
  is_current INTEGER not null
);
create table fact_sales (
  order_id INTEGER not null primary key,
  customer_key INTEGER not null references dim_customer (customer_key),
  ordered_on DATE not null,
  amount NUMERIC(10,2) not null
);
