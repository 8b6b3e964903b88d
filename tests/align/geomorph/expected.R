# Writes the two tables that test_measuring.py compares with. They are from geomorph 4.0.8.
library(geomorph)
points <- readland.tps("specimens.tps", specID = "imageID")
known <- read.csv("metadata.csv")
fit <- gpagen(points, print.progress = FALSE)
flat <- two.d.array(fit$coords)
measurements <- data.frame(
  centroid_size = fit$Csize,
  distance_1_3 = interlmkdist(points, matrix(c(1, 3), 1))[, 1],
  procrustes_distance = sqrt(rowSums(scale(flat, scale = FALSE)^2)),
  PC = unname(gm.prcomp(fit$coords)$x[, 1:3])
)
write.csv(signif(measurements, 9), "measurements.csv", row.names = FALSE)
tests <- NULL
for (column in c("site", "mass")) for (measure in c("shape", "centroid_size")) {
  y <- if (measure == "shape") flat else fit$Csize
  x <- known[[column]]
  row <- procD.lm(y ~ x, iter = 9999, print.progress = FALSE)$aov.table[1, ]
  tests <- rbind(tests, data.frame(column, measure, df = row$Df, r_squared = row$Rsq, p = row[["Pr(>F)"]]))
}
write.csv(tests, "tests.csv", row.names = FALSE)
