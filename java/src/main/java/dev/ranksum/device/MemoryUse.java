package dev.ranksum.device;

/**
 * Device memory in bytes.
 *
 * @param allocated what this rank asked for and has not freed
 * @param reserved the same, rounded up to the driver's granules
 * @param deviceUsed the whole device's, other processes included
 */
public record MemoryUse(
    long allocated,
    long peakAllocated,
    long reserved,
    long peakReserved,
    long deviceUsed,
    long deviceTotal) {}
