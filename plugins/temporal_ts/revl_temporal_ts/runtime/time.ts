/** Durations, as numbers of milliseconds. */

export const milliseconds = (amount: number): number => amount;
export const seconds = (amount: number): number => amount * 1_000;
export const minutes = (amount: number): number => amount * 60_000;
export const hours = (amount: number): number => amount * 3_600_000;
export const days = (amount: number): number => amount * 86_400_000;
