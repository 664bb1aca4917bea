columns: {id: integer, name: varchar(80)}
