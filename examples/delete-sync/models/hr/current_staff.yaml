view: true
columns:
  id: INTEGER
  name: VARCHAR(40)
  department: VARCHAR(30)
  phone: VARCHAR(10)
