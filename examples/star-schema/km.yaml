name: star-schema

connections:
  shop: {url: "sqlite:shop.db"}
  dw: {url: "sqlite:dw.db"}

sequences:
  CUSTOMER_KEY: {type: standard, connection: dw, start: 1001}
