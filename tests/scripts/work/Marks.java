// Each mark() prints Java's own view of the stack, and makes a system call from that line.
import java.io.File;

public class Marks {
    static long total;

    static File describe() {
        StackTraceElement[] frames = new Throwable().getStackTrace();
        for (int i = 1; i < frames.length; i++)
            System.out.println(frames[i].getClassName() + "." + frames[i].getMethodName() + " at "
                + frames[i].getFileName() + ":" + frames[i].getLineNumber());
        System.out.println("--");
        return new File("missing/mark");
    }

    static void mark() { describe().mkdir(); }

    static void size(int depth) {
        if (depth > 0)
            size(depth - 1);
        else
            mark();
    }

    static void inlined(int turn) {
        total += turn;
        if (turn % 20000 == 0)
            mark();
    }

    static void hot(int turn) { inlined(turn); }

    static class Loaded {
        static { mark(); }
        static void touch() {}
    }

    static class Worker extends Thread {
        public void run() { size(2); }
    }

    public static void main(String[] arguments) throws InterruptedException {
        size(60);
        Loaded.touch();
        for (int turn = 1; turn <= 100000; turn++)
            hot(turn);
        Worker worker = new Worker();
        worker.start();
        worker.join();
    }
}
