package dev.ranksum.oracle;

/**
 * What one rank's device counted.
 *
 * @param badCalls calls with a wrong element, a damaged input or a damaged guard band
 * @param nans output elements that are NaN and should not be
 */
public record RankCounts(
    long callsPrepared,
    long callsJudged,
    long badCalls,
    long elements,
    long wrongElements,
    long nans) {

  /** The share of elements that were right. */
  public double accuracy() {
    return elements == 0 ? 1 : (double) (elements - wrongElements) / elements;
  }
}
