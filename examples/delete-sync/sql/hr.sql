create table departments (
  id INTEGER not null primary key,
  name VARCHAR(30) not null
);
create table employees (
  id INTEGER not null primary key,
  name VARCHAR(40) not null,
  phone VARCHAR(10),
  department_id INTEGER not null references departments (id),
  left_on DATE
);

-- A view can have neither a trigger nor a reliable last-updated column.
create view current_staff as
select e.id, e.name, d.name as department, e.phone
from employees e join departments d on d.id = e.department_id
where e.left_on is null;

insert into departments values (1, 'Sales'), (2, 'Workshop');
insert into employees values
  (1, 'Ada', '201', 1, null),
  (2, 'Ben', '202', 1, null),
  (3, 'Chloe', '301', 2, null),
  (4, 'Dev', null, 2, null);
