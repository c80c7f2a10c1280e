package dev.ranksum.device;

/**
 * Device memory in bytes.
 *
 * @param allocated what this rank asked for and has not freed
 * @param reserved the same, rounded up to the driver's granules
 * @param deviceUsed the whole device's, other processes included
 * @param observed the narrowest figure that also holds what libraries allocate: on a GPU {@code
 *     deviceUsed}, and on the host the resident memory of this process
 */
public record MemoryUse(
    long allocated,
    long peakAllocated,
    long reserved,
    long peakReserved,
    long deviceUsed,
    long deviceTotal,
    long observed) {}
