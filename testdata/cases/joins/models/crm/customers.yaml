columns: {id: integer, name: varchar(40), country: char(2)}
