"""Generated tables for the look-ahead audit: some with a leak, and some that only look it.

Each function takes a random generator and returns a table with the columns ``t`` and ``y``.
"""

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def wander(rng, shape, memory):
    """Return series along the last axis that have unit spread, and forget at this rate."""
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=shape))


def panel(rng, y, freq="D", **columns):
    """Make a table from arrays with a line for each shop, and add columns that mean nothing."""
    shops, days = y.shape
    table = pd.DataFrame(
        {
            "t": np.tile(pd.date_range("2021-01-01", periods=days, freq=freq), shops),
            "shop": np.repeat([f"s{number}" for number in range(shops)], days),
            "noise": rng.normal(size=y.size),
            "count": rng.poisson(5, y.size),
            "colour": rng.choice([*"rgb"], y.size),
            **{name: values.ravel() for name, values in columns.items()},
        }
    )
    return table.assign(y=y.ravel())


def earlier(values, lag):
    return pd.DataFrame(values).shift(lag, axis=1).to_numpy()


def coin(rng, odds):
    return (rng.logistic(size=odds.shape) < odds).astype(int)


def visits(rng, counts, y_of):
    """Make visits at random times. `y_of` gets each one's customer, and whether it is the last."""
    customer = np.repeat(np.arange(len(counts)), counts)
    waits = pd.Series(rng.exponential(5, len(customer))).groupby(customer).cumsum()
    days = rng.uniform(0, 700, len(counts))[customer] + waits
    table = pd.DataFrame({"t": pd.Timestamp("2021") + pd.to_timedelta(days, "D").dt.round("s")})
    is_last = np.append(np.diff(customer) != 0, True)
    y = y_of(customer, is_last)
    return table.assign(who=1000 + customer, x=rng.normal(size=len(days)), y=y)


def levels(rng):
    level = rng.normal(size=(200, 1))
    return panel(rng, level + rng.normal(size=(200, 60)), hint=level + rng.normal(size=(200, 60)))


def trend(rng):
    line = np.linspace(0, 3, 800) ** 2 + np.zeros((8, 1))
    y, gauge = line + rng.normal(size=(2, 8, 800))
    return panel(rng, y, gauge=gauge, odometer=rng.exponential(size=y.shape).cumsum(axis=1))


def slow_sensor(rng):
    truth = wander(rng, (3, 3000), rng.choice([0.8, 0.95, 0.995]))
    sensor = truth + rng.choice([0.1, 1]) * rng.normal(size=truth.shape)
    return panel(rng, coin(rng, 3 * truth), "h", sensor=sensor)


def seasons(rng):
    turns = 2 * np.pi * np.arange(6000)[None] / rng.choice([24, 37, 168])
    y, heat = np.sin([turns, turns - 1]) + 0.4 * rng.normal(size=(2, 1, 6000))
    return panel(rng, y, "h", heat=heat)


def late_effect(rng):
    price = wander(rng, (10, 700), 0.7)
    return panel(rng, np.roll(price, 2, axis=1) + 0.5 * rng.normal(size=price.shape), price=price)


def smooth_cause(rng):
    truth = lfilter([1], [1, -0.9], wander(rng, (2, 3000), 0.9))
    sensor = truth + rng.choice([0.05, 0.5, 3]) * rng.normal(size=truth.shape)
    return panel(rng, truth, "h", sensor=sensor, sensor_before=earlier(sensor, 1))


def regimes(rng):
    state = np.cumsum(rng.random((1, 8000)) < 0.004, axis=1) * 7 % 3
    sound = rng.exponential(0.2 + state)
    return panel(rng, state, "min", sound=sound, light=state + 2 * wander(rng, state.shape, 0.99))


def regulars(rng):
    counts = rng.geometric(0.15, 1500)
    return visits(rng, counts, lambda customer, _: coin(rng, np.log(counts[customer]) - 2))


def yesterday(rng):
    y = coin(rng, np.full((6, 600), -1.0))
    return panel(rng, y, before=earlier(y, 1))


def last_week(rng):
    y = wander(rng, (20, 400), 0.5) + rng.normal(size=(20, 1))
    return panel(rng, y, before=earlier(y, 7)).sample(frac=0.6, random_state=rng)


def random_walk(rng):
    y = rng.normal(size=(1, 4000)).cumsum(axis=1)
    return panel(rng, y, "h", before=earlier(y, 24))


def running_total(rng):
    y = rng.poisson(rng.uniform(1, 9, (30, 1)), (30, 300))
    return panel(rng, y + 0.0, before=y.cumsum(axis=1) - y)


def last_class(rng):
    y = rng.integers(0, 5, (12, 500))
    return panel(rng, y, before=np.array([*"vwxyz"])[np.roll(y, 3, axis=1)])


def two_keys(rng):
    y = rng.gamma(2, size=(60, 200))
    table = panel(rng, y, before=earlier(y, 1))
    number = table["shop"].str[1:].astype(int)
    return table.assign(shop=number // 10, item=number % 10)


def blurred(rng):
    y = coin(rng, np.zeros((10, 900)))
    return panel(rng, y, before=earlier(y, 2) + rng.normal(size=y.shape))


def rolling_mean(rng):
    smooth = lfilter([1], [1, -0.9], wander(rng, (1, 5000), 0.8))
    y = smooth + 5 * np.sin(np.arange(5000) * 2 * np.pi / 24)
    return panel(rng, y, "h", before=pd.Series(y[0]).shift().rolling(24).mean().to_numpy())


def expanding_mean(rng):
    y = rng.gamma(2, size=(25, 300)) * rng.uniform(1, 3, (25, 1))
    return panel(rng, y, before=earlier(y.cumsum(axis=1) / np.arange(1, 301), 1))


def churn(rng):
    return visits(rng, rng.geometric(0.3, 2500), lambda _, is_last: is_last.astype(int))


FAIR = [levels, trend, slow_sensor, seasons, late_effect, smooth_cause, regimes, regulars]
# Each with the columns that the audit should name.
LEAKY = {
    yesterday: ["shop", "before"],
    last_week: ["shop", "before"],
    random_walk: ["before"],
    running_total: ["shop", "before"],
    last_class: ["shop", "before"],
    two_keys: ["shop", "item", "before"],
    blurred: ["shop", "before"],
    rolling_mean: ["before"],
    expanding_mean: ["shop", "before"],
    churn: ["who"],
}


def options_for(table):
    """Return the keywords of `driftcup.prepare` for one of these tables."""
    return {"target": "y", "time": "t", "metric": "r2" if table["y"].dtype == float else None}
