# %% mistake
# The days without a temperature are still there.
days = pd.read_csv("data/rentals.csv", index_col="date", parse_dates=True)

# %% right
days = pd.read_csv("data/rentals.csv", dtype={"weather": "category"})
days["date"] = pd.to_datetime(days["date"])
days = days.set_index("date")[["rentals", "rain", "temperature", "weather"]].dropna(subset="temperature")

# %% mistake
# This is the population standard deviation: NumPy divides by N unless you pass `ddof=1`.
rentals_sd = np.std(days["rentals"].to_numpy())


# %% mistake
# `mean_rentals` holds the median, not the mean.
def summarize_weather(frame):
    return frame.groupby("weather")["rentals"].agg(day_count="size", mean_rentals="median")


# %% mistake
# This is the mean squared error: take its square root.
holdout_rmse = np.mean((model.predict(X_test) - y_test) ** 2)

# %% mistake
# This is the error on the training set, not on the test set.
holdout_rmse = np.sqrt(np.mean((model.predict(X_train) - y_train) ** 2))
