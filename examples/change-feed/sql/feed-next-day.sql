-- Stands in for waiting until tomorrow.
update products set changed_at = datetime(changed_at, '-1 day');
