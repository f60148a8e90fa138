// Answers each seed on its input with the line that ../interpreters.py describes.
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.Map;
import java.util.TreeMap;

public class Words {
    static Object missing;

    // The generator returns to its seed after 65,536 steps, which is long enough to be compiled.
    static int fullCycle(int state) {
        for (int i = 0; i < 65536; i++)
            state = state * 75 % 65537;
        return state;
    }

    // The virtual machine learns of the null pointer from a SIGSEGV.
    static int descend(int depth) {
        return depth == 0 ? missing.hashCode() : descend(depth - 1);
    }

    static String table(int seed) throws InterruptedException {
        Map<String, Integer> counts = new TreeMap<>();
        Thread counter = new Thread() {
            public void run() {
                for (int i = 0, state = fullCycle(seed); i < 100; i++) {
                    state = state * 75 % 65537;
                    String word = "w" + state % 31;
                    counts.put(word, counts.getOrDefault(word, 0) + 1);
                }
            }
        };
        counter.start();
        counter.join();
        return counts.toString().replace("{", "").replace("}", "").replace(" ", "");
    }

    static String answer(int seed) throws Exception {
        byte[] digest = MessageDigest.getInstance("MD5").digest(table(seed).getBytes());
        int caught = 0;
        for (int depth = 0; depth < 5; depth++) {
            Runtime.getRuntime().freeMemory();
            try {
                descend(depth);
            } catch (NullPointerException expected) {
                caught++;
            }
        }
        System.gc();
        Process echo = new ProcessBuilder("echo", "" + seed).start();
        String child = new String(echo.getInputStream().readAllBytes()).trim();
        String padded = new BigInteger(1, digest).setBit(128).toString(16).substring(1);
        return "signal " + padded + " " + caught + " " + child;
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        for (String line; (line = input.readLine()) != null;)
            System.out.println(answer(Integer.parseInt(line)));
    }
}
