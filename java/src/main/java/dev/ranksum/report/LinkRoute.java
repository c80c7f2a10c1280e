package dev.ranksum.report;

import dev.ranksum.data.Labelled;

/** What a pair of ranks talks over. Only pairs on the same route are compared. */
public enum LinkRoute implements Labelled {
  TO_HOST("links to host memory"),
  IN_NODE("links in a node"),
  BETWEEN_NODES("links between nodes");

  private final String title;

  LinkRoute(String title) {
    this.title = title;
  }

  public String title() {
    return title;
  }
}
