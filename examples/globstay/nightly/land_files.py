"""Stands in for a hotel's booking system: writes one night's export, with the faults that real ones have.

The bookings are made up, and the same for the same hotel and date.
"""

import argparse
import csv
import random
from datetime import date, timedelta
from pathlib import Path

BOOKINGS = 20
ROOM_FACTORS = {"single": 0.8, "double": 1.0, "suite": 1.9}
CHANNELS = ("direct", "agency", "online", "corporate")


def bookings(hotel: str, day: date, base_rate: int) -> list[dict[str, object]]:
    chance = random.Random(f"{hotel} {day}")
    rows = []
    for number in range(1, BOOKINGS + 1):
        room, check_in = chance.choice(list(ROOM_FACTORS)), day + timedelta(chance.randint(1, 60))
        rows.append(
            {
                "booking_id": f"{hotel}-{day:%Y%m%d}-{number:03}",
                "hotel_id": hotel,
                "room_type": room,
                "channel": chance.choice(CHANNELS),
                "check_in": check_in,
                "check_out": check_in + timedelta(chance.randint(1, 7)),
                "nightly_rate": f"{base_rate * ROOM_FACTORS[room] * chance.uniform(0.85, 1.25):.2f}",
            }
        )
    no_room, reversed_dates, unpaid, *sent_twice = chance.sample(rows, 5)
    no_room["room_type"] = None
    reversed_dates.update(check_in=reversed_dates["check_out"], check_out=reversed_dates["check_in"])
    unpaid["nightly_rate"] = chance.choice(["0.00", "-45.00"])
    return rows + sent_twice


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--date", type=date.fromisoformat, required=True)
    parser.add_argument("--hotel", required=True)
    parser.add_argument("--rate", type=int, required=True)
    given = parser.parse_args()

    rows = bookings(given.hotel, given.date, given.rate)
    # Readers pass over names that start with an underscore, so none sees half a file.
    draft = given.folder / str(given.date) / f"_{given.hotel}.partial"
    draft.parent.mkdir(exist_ok=True)
    with draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    draft.replace(draft.with_name(f"{given.hotel}.csv"))


if __name__ == "__main__":
    main()
