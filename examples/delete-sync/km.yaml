name: delete-sync

connections:
  hr: {url: "sqlite:hr.db"}
  intranet: {url: "sqlite:intranet.db"}
