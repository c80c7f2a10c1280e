package dev.ranksum.scenario.bench;

/** The rule that gives each process its group: nccl-tests' {@code NCCL_TESTS_SPLIT}. */
public record RankSplit(Operator operator, int operand) {
  public static final RankSplit NONE = new RankSplit(Operator.AND, 0);

  /** What is done to a process's number. */
  public enum Operator {
    AND,
    OR,
    MOD,
    DIV
  }

  public int colourOf(int process) {
    return switch (operator) {
      case AND -> process & operand;
      case OR -> process | operand;
      case MOD -> process % operand;
      case DIV -> process / operand;
    };
  }
}
