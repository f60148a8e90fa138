-- Some hundreds of thousands of allocations.
create table orders(id integer, customer text);
insert into orders select value, printf('customer %08x', value * 2654435761 % 4294967296)
    from generate_series(1, 100000);
create index by_customer on orders(customer);
select 'customers ' || count(distinct upper(customer) || id) from orders;
