/** Counts the steps from 6 down to 1. */
public class Collatz {
    static int next(int n) {
        return n % 2 == 0 ? n / 2 : 3 * n + 1;
    }

    public static void main(String[] arguments) {
        int steps = 0;
        for (int n = 6; n != 1; n = next(n)) {
            steps++;
        }
        System.gc();
        System.out.println(steps);
    }
}
