columns:
  code: VARCHAR(10) NOT NULL
  name: VARCHAR(40) NOT NULL
  price: NUMERIC(8,2)
primary_key: [code]
