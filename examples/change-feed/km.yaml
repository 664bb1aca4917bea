name: change-feed

connections:
  erp: {url: "sqlite:erp.db"}
  feed: {url: "sqlite:feed.db"}
