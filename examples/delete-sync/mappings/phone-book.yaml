description: The phone book holds exactly the current staff.
source: hr.current_staff
target: intranet.phone_book
ikm: sync
