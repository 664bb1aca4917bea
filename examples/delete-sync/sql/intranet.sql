create table phone_book (
  id INTEGER not null primary key,
  name VARCHAR(40) not null,
  department VARCHAR(30),
  phone VARCHAR(10)
);
