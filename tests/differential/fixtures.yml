# The tables that cases read, by name. A case gets those that it mentions, as temporary views.
customers: |
  SELECT id, name, email, phone, country, CAST(birth AS DATE) AS birth, vip FROM VALUES
    (1, '  alice SMITH ', 'Alice@Example.com', '(555) 010-1234', 'US', '1990-02-28', true),
    (2, 'Bob O\'Neil', 'bob@mail.example.org', '+44 20 7946 0000', 'gb', '2000-02-29', false),
    (3, 'Zoë  Müller-Lind', 'not-an-email', '555.010.9876', 'DE', '1985-12-31', NULL),
    (4, '', NULL, 'N/A', 'US', NULL, true),
    (5, NULL, ' eve@example.com ', NULL, NULL, '1969-07-20', false)
  AS t(id, name, email, phone, country, birth, vip)
orders: |
  SELECT id, customer_id, status, channel, qty,
    CAST(price AS DECIMAL(10,2)) AS price, CAST(discount AS DECIMAL(5,4)) AS discount,
    CAST(total AS DECIMAL(18,2)) AS total, CAST(fx AS DECIMAL(38,10)) AS fx, CAST(weight AS DOUBLE) AS weight,
    CAST(ordered_at AS DATE) AS order_date, CAST(ordered_at AS TIMESTAMP) AS ordered_at,
    CAST(shipped_at AS TIMESTAMP) AS shipped_at
  FROM VALUES
    (1, 1, 'paid', 'web', 3, '19.99', '0.1000', '53.97', '1.0834500000', '2.5', '2024-01-31 23:30:00', '2024-02-02 08:15:30'),
    (2, 1, 'paid', 'store', 1, '250.00', '0.0000', '250.00', '0.7912345678', '0.125', '2024-02-29 12:00:00.123456', '2024-03-01 11:59:59'),
    (3, 2, 'open', 'web', 7, '0.35', NULL, '2.45', '151.3300000000', NULL, '2024-03-10 07:30:45', NULL),
    (4, 2, 'refunded', 'app', -2, '45.55', '0.1250', '-79.71', '1.0000000000', '-3.5', '2024-03-31 00:00:00', '2024-04-30 00:00:00'),
    (5, 3, 'paid', 'web', 0, '1999.95', '0.3333', '0.00', NULL, '10.75', '2023-12-31 18:45:10', '2024-01-01 06:00:00'),
    (6, NULL, NULL, 'store', NULL, NULL, '0.0500', NULL, '0.0066666667', '0.0', NULL, NULL),
    (7, 9, 'paid', 'app', 3, '19.99', '0.0750', '55.47', '1.0834500000', '1234.5', '2024-12-30 09:05:00', '2025-01-06 17:00:00')
  AS t(id, customer_id, status, channel, qty, price, discount, total, fx, weight, ordered_at, shipped_at)
landing: |
  SELECT * FROM VALUES
    (1, '42', '19.99', '12', '$1,234.50', 'true', '2024-01-15', '01/15/2024', '2024-01-15 10:30:00', '2024-01-15T10:30:00Z', '2024-01-15', 20240115, 1705314600L),
    (2, '007', '0.005', ' 3.7 ', '$0.99', 'N', '2024-02-29', '02/29/2024', '2024-02-29 23:59:59', '2024-02-29T23:59:59.123+02:00', '29/02/2024', 20240229, 1709251199L),
    (3, '-5', '-1234.565', 'abc', '$12,000.00', '1', '2023-12-31', '12/31/2023', '2023-12-31 00:00:00', '2023-12-31T19:00:00-05:00', '2023-02-30', 20231231, 0L),
    (4, '100', '100', '', '$5.00', 'yes', '1999-07-04', '07/04/1999', '1999-07-04 12:05:09', '1999-07-04T12:05:09', '', 19990704, 931089909L),
    (5, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
  AS t(id, int_text, dec_text, dirty_number, money, flag, iso_date, us_date, ts_text, iso_ts, dirty_date, day_key, epoch)
events: |
  SELECT * FROM VALUES
    (1, '{"user":{"id":7,"name":"Ann"},"amount":12.5,"tags":["a","b"],"ok":true,"at":"2024-01-15T10:30:00Z"}',
      'https://shop.example.com/cart/items?id=5&ref=mail', '2024-01-15 ERROR [db] timeout after 30s',
      array('new', 'sale', 'new'), array(3, 1, 2), named_struct('city', 'Oslo', 'zip', '0150'),
      map('os', 'ios', 'lang', 'en'), array(named_struct('sku', 'A', 'n', 2), named_struct('sku', 'B', 'n', 1))),
    (2, '{"user":{"id":8},"amount":3,"tags":[],"ok":null,"extra":"x"}',
      'http://example.org/', '2024-01-16 INFO [api] 200 in 15ms',
      array('sale', NULL), array(10, NULL), named_struct('city', 'Lima', 'zip', NULL),
      map('os', 'web'), array(named_struct('sku', 'A', 'n', 5))),
    (3, '{"user": broken', 'https://example.com/a%20b?ref=', 'no structure',
      array(), array(), named_struct('city', NULL, 'zip', NULL), map(), array()),
    (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
  AS t(id, payload, url, line, tags, scores, address, attrs, items)
stock: |
  SELECT sku, label, units, CAST(cost AS DECIMAL(8,2)) AS cost, region FROM VALUES
    (1, 'bolt', 10, 0.25, 'north'), (2, 'nut', 0, 0.10, 'north'), (3, 'gear', NULL, 12.00, 'south'), (4, 'belt', 4, NULL, NULL)
  AS t(sku, label, units, cost, region)
deliveries: |
  SELECT sku, label, units, CAST(cost AS DECIMAL(8,2)) AS cost, region FROM VALUES
    (2, 'nut', 50, 0.12, 'north'), (3, 'gear', 0, 12.00, 'south'), (5, 'cog', 8, 3.30, 'south')
  AS t(sku, label, units, cost, region)
