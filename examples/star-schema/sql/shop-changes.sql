update CUSTOMERS set CITY = 'Porto', CHANGED_AT = '2027-01-03 08:00:00' where CUSTOMER_ID = 1;
update CUSTOMERS set NAME = 'Corner Bakery', CHANGED_AT = '2027-01-03 09:00:00' where CUSTOMER_ID = 2;
insert into CUSTOMERS values (3, 'Night Owl Cafe', 'Ghent', '2027-01-03 10:00:00');
insert into WEB_ORDERS values (12, 1, '2027-01-04', 3, 25, '2027-01-04 07:00:00');
insert into RECEIPTS values (11, 1, '2027-01-02', 15, '2027-01-04 07:30:00');
