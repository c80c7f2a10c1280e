package dev.ranksum.scenario;

import java.util.List;

/**
 * An option as the user gave it, for reproducers to repeat.
 *
 * @param names every spelling of the option
 * @param words what gives it again, with its values
 * @param common whether every command of a job takes it
 */
public record TypedOption(List<String> names, List<String> words, boolean common) {}
