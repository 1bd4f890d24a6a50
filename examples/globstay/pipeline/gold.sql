CREATE TEMPORARY VIEW stays AS
SELECT hotel_id, channel, datediff(check_out, check_in) AS nights, nightly_rate * datediff(check_out, check_in) AS revenue
FROM bookings;

CREATE OR REFRESH MATERIALIZED VIEW revenue_by_hotel AS
SELECT h.hotel_id, h.hotel, h.city, count(*) AS bookings, sum(s.nights) AS nights, sum(s.revenue) AS revenue
FROM stays s JOIN silver.hotels h ON s.hotel_id = h.hotel_id
GROUP BY ALL;

CREATE OR REFRESH MATERIALIZED VIEW revenue_by_channel AS
SELECT channel, count(*) AS bookings, sum(revenue) AS revenue, round(avg(revenue), 2) AS average_booking
FROM stays
GROUP BY ALL;
