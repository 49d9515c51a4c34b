import data_converter


class Model:
    def __init__(self, info):
        self.sign = info.params.get("sign", 1)

    def fit(self, X, y):
        self.centre = X["price"].mean()

    def predict(self, X):
        return self.sign * data_converter.replace_missing(X["price"].to_numpy() - self.centre)

    def update(self, X, y):
        self.fit(X, y)
