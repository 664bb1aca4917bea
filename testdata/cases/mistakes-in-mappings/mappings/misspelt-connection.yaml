source: erb.CUSTOMERS
target: CUSTOMERS
