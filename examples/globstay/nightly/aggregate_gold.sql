-- Databricks notebook source
USE CATALOG IDENTIFIER(:catalog);

CREATE OR REPLACE TABLE gold.revenue_by_hotel AS
SELECT hotel_id, hotel, city, count(*) AS bookings, sum(nights) AS nights, sum(revenue) AS revenue
FROM silver.bookings JOIN silver.hotels USING (hotel_id)
GROUP BY ALL;

CREATE OR REPLACE TABLE gold.revenue_by_channel AS
SELECT channel, count(*) AS bookings, sum(revenue) AS revenue, round(avg(revenue), 2) AS average_booking
FROM silver.bookings
GROUP BY ALL;
