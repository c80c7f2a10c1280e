package dev.ranksum.plan;

/**
 * Where an operation stands in the plan's file.
 *
 * @param inner its place in the pipeline at {@code step}, or -1
 * @param code its name in the file
 */
public record Site(int rank, int block, int step, int inner, String code) {
  public String jsonPath() {
    String path = "$.gpus[" + rank + "].threadblocks[" + block + "].ops[" + step + "]";
    return inner < 0 ? path : path + ".ops[" + inner + "]";
  }

  @Override
  public String toString() {
    String place = inner < 0 ? Integer.toString(step) : step + "." + inner;
    return "rank " + rank + " block " + block + " step " + place + " (" + code + ")";
  }
}
