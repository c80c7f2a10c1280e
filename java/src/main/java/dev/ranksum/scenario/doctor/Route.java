package dev.ranksum.scenario.doctor;

/** What a pair of ranks talks over. Only pairs on the same route are compared. */
enum Route {
  TO_HOST("links to host memory"),
  IN_NODE("links in a node"),
  BETWEEN_NODES("links between nodes");

  final String title;

  Route(String title) {
    this.title = title;
  }
}
