CREATE OR REFRESH STREAMING TABLE valid_bookings (
  CONSTRAINT has_id EXPECT (booking_id IS NOT NULL) ON VIOLATION FAIL UPDATE,
  CONSTRAINT has_room_type EXPECT (room_type IS NOT NULL) ON VIOLATION DROP ROW,
  CONSTRAINT leaves_after_arriving EXPECT (check_out > check_in) ON VIOLATION DROP ROW,
  CONSTRAINT pays EXPECT (nightly_rate > 0) ON VIOLATION DROP ROW,
  CONSTRAINT stays_under_a_week EXPECT (datediff(check_out, check_in) < 7)
) AS
SELECT
  booking_id, hotel_id, room_type, channel,
  try_cast(check_in AS DATE) AS check_in,
  try_cast(check_out AS DATE) AS check_out,
  try_cast(nightly_rate AS DECIMAL(8, 2)) AS nightly_rate,
  source_file
FROM STREAM raw_bookings;

-- Paths hold the date, so a booking's latest file sorts last.
CREATE OR REFRESH STREAMING TABLE bookings COMMENT 'Each booking once.';
CREATE FLOW latest_bookings AS AUTO CDC INTO bookings
FROM STREAM(valid_bookings) KEYS (booking_id) SEQUENCE BY source_file;
