insert into products values ('PUMP', 'Floor pump', 28);
