"""Double-sparse coding: y = Φ A x with sparse codes x and sparse atoms A. Rows hold each here."""
