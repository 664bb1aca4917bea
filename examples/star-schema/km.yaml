name: star-schema

connections:
  shop: {url: "sqlite:shop.db"}
  dw: {url: "sqlite:dw.db"}

defaults: {create: true}

sequences:
  CUSTOMER_KEY: {type: standard, connection: dw, start: 1001}

contexts:
  oracle:
    connections:
      shop: {url: "${SHOP_URL}", dialect: oracle, schema: SHOP}
      dw: {url: "${DW_URL}", dialect: oracle, schema: DW}
