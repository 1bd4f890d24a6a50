expressions:
  orders:
    line_total: price * qty
    discounted: price * qty * (1 - coalesce(discount, 0))
    rounded_tax: round(total * 0.0825, 2)
    add_scales: price + discount
    decimal_by_decimal: total / price
    decimal_by_literal: price / 3
    unit_price: total / nullif(qty, 0)
    try_divide: try_divide(total, qty)
    guarded_division: CASE WHEN qty <> 0 THEN total / qty ELSE 0 END
    margin_percent: round((price * qty - total) / nullif(total, 0) * 100, 2)
    convert_currency: total * fx
    convert_back: total / fx
    wide_product: fx * fx
    int_by_int: qty / 2
    cents_to_units: qty / 100.0
    integer_division: qty DIV 2
    remainder: qty % 2
    positive_remainder: pmod(qty, 3)
    decimal_remainder: price % 10
    decimal_times_double: price * weight
    round_half_up: round(price, 1)
    round_half_even: bround(price, 1)
    round_double: round(weight)
    round_to_tens: round(total, -1)
    floor_decimal: floor(total)
    ceil_double: ceil(weight)
    absolute: abs(total)
    sign: sign(total)
    clamp: least(greatest(total, 0), 100)
    coalesce_widens: coalesce(discount, price, 0)
    if_widens: if(qty > 1, price, qty)
    power: power(1 + discount, 2)
    log_of_non_positive: ln(weight)
    root_of_negative: sqrt(weight)
    format_number: format_number(price, 1)
    to_char: to_char(price, '9,999.00')
    bucket: width_bucket(price, 0, 300, 3)
    bit_flags: qty & 2
    divide_by_zero: {error: DIVIDE_BY_ZERO, run: total / qty}
    divide_double_by_zero: {error: DIVIDE_BY_ZERO, run: id / weight}
    narrow_decimal:
      error: NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION
      run: CAST(price AS DECIMAL(4,2))
  landing:
    int_overflow: {error: ARITHMETIC_OVERFLOW, run: day_key * 1000}
    try_multiply: try_multiply(day_key, 1000)
columns:
  orders:
    column_product: F.col("price") * F.col("qty")
    column_times_float: F.col("price") * 1.2
    column_decimal_division: F.col("total") / F.col("price")
    column_by_hundred: F.col("total") / 100
    column_net: F.round(F.col("price") * (1 - F.col("discount")), 2)
    column_when_zero: F.when(F.col("qty") > 0, F.col("total") / F.col("qty")).otherwise(0)
    column_coalesce_float: F.coalesce("price", F.lit(0.0))
    column_between: F.col("price").between(19.99, 250)
    column_tier: F.when(F.col("total") >= 100, "high").when(F.col("total") > 0, "low")
    column_divide_by_zero: {error: DIVIDE_BY_ZERO, run: F.col("id") / F.col("qty")}
