description: A copy of the products, each stamped with its latest change.
source: erp.products
target: feed.products
ikm: soft-delete
